"""The columns that put visits and trials in order. All sheets are made up."""

import datetime
import time

import numpy as np
import openpyxl
import pandas as pd
import pytest

import irl


def read(when, trial=1, **options):
    sheet = pd.DataFrame({"trial": trial, "t": when, "p": [place % 6 + 1 for place in range(len(when))]})
    return irl.read_trials(sheet, array="z", route="p", trial="trial", order="t", **options)


def order_of(when, trial=1, **options):
    """The places in `when` of the visits, as they were read."""
    return (read(when, trial, **options).rows.index.get_level_values("row number") - 2).tolist()


def sequence_of(when):
    data = irl.read_trials(pd.DataFrame({"route": "123", "t": when}), array="z", route="route", sequence="t")
    [(_, trials)] = data
    return np.argsort(trials.past.history.n_earlier[trials.past.position]).tolist()


def cells(text):
    return text.split(" | ")


# Each is in its true order, which the cells alone show.
PLAIN = [
    "-1.5 | −0.5 | 2e1",
    "2,25 | 2,5 | 2.75",
    "5 | 250 | 1830",
    "12 | 2361 | 235999",
    "0.5 | 3.2 | 23.75",
    "0.500 | 1 | 1.250",
    "999 | 1,000.5 | 1,200,000",
    "999 | 1.000,5 | 1.200.000",
    "1.10 | 1.25 | 1.90",
    "0958 | 0959 | 1001",
    "1709337480000000001 | 1709337480000000002 | 1709337480000000010",
    "00:10 | 00:45 | 07:10",
    "00:10 | 23:45 | 67:10",
    "00:10.5 | 00:11 | 23:10,25",
    "59:30 | 59:59.5 | 1:00:10",
    "10:00 | 45:00 | 2:10:00",
    "9:05 | 9:05:30 | 9:06",
    "1:05 | 1:05:30 | 1:06",
    "9:05 | 11:05:30 | 13:00",
    "06:00 | 09:00 | 15:30",
    "2024-03-01\n9:05 | 2024-03-01\r\n9:06 | 2024-03-01 9:07",
    "11:59 a.m. | 12:00PM | 1:00 p",
    "11:50 AM | 11:55 | 12:05 PM",
    "00:00:10:05 | 00:00:10:24 | 00:00:11:00",
    "10.05.30 | 10.06.10 | 10.07.45",
    "0:01:00 | 23:59:00 | 26:03:04.5",
    "23:59:00 | 1 day, 2:03:04 | 2 days, 0:00:00",
    "0 days 00:00:10 | 0 days 23:00:00.5 | 1 days 00:00:00",
    "00:01:00 | 23:59:00 | 1900-01-01 02:03:04",
    "01/03/2024 23:58 | 01/03/2024 23:59 | 02/03/2024 00:01",
    "31/01/24 23:59 | 01/02/24 00:01 | 01/02/24 00:02",
    "1/31/24 11:59 PM | 2/1/24 12:01 AM | 2/1/24 1:00 AM",
    "24-01-31 23:59 | 24-02-01 00:01 | 24-02-01 00:02",
    "31.12.99 23.59 | 1.1.00 00.01 | 1.1.00 0.02.30",
    "2024-03-01 01:00 | 2024-03-01 09:00 | 2024-03-01 23:30",
    "2024-03-01 06:00 | 2024-03-01 06:10 | 2024-03-01 12:30",
    "2024-03-01 23:59:59.5 | 2024-03-02 | 2024-03-02 00:01",
    "2024-03-01T23:59:59Z | 2024-03-02T01:00:00+01:00 | 2024-03-01T19:01-0500",
    "2024-03-01 10:00:00.000000001 | 2024-03-01 10:00:00.000000002 | 2024-03-01 10:00:00.00000001",
    "2024-03-01,10:04 | 2024-03-01-10:05:10 | 01MAR2024:10:05:20",
    "2024-03-01 10:05:10 | 2024-03-01 10:05.5 | 2024-03-01 10:05:40",
    "2024-03-01 11:04 +0100 CET | 2024-03-01 10:05 (UTC) | 2024-03-01 10:06 utc",
    "20240301T235958 | 20240301T235959 | 20240302T000001",
    "2024:03:01 23:59:00 | 2024:03:02 00:00:10 | 2024:03:02 00:01:00",
    "29 Feb 2024 11pm | March 1st, 2024 at 12:05 AM | 01-MAR-24 00:10",
    "Fri Mar 1 23:58:00 CET 2024 | Fri, 01 Mar 2024 23:59:00 +0100 | Sat Mar 02 2024 00:01:00 GMT+0100 (Paris)",
    "23:58 13 Sept 2024 | 23:59 13/09/2024 | 00:01 14 September 2024",
    "Feb 28 23:59 | Feb 29 00:01 | Mar 1 00:01",
    "Dec 2023 | Jan 2024 | 2024-02",
    "02:58 CEST | 02:59 CEST | 02:01 CET",
    "2024-10-27 01:59 BST | 2024-10-27 01:01 GMT | 2024-10-27 01:02 UTC",
    "2024-11-03 01:59 CDT | 2024-11-03 01:01 CST | 2024-11-03 01:02 CST",
    "2024-03-01 10:00 IST | 2024-03-01 10:01 IST | 2024-03-01 10:02 IST",
]
# Each is in its true order too, but only the order of the rows shows that the clock went round.
ROUND = [
    "2358 | 2359 | 0001",
    "2358 | 2359 | 1",
    "235958 | 235959 | 000001",
    "235958 | 0 | 130",
    "23.58 | 23.59 | 0.01",
    "23,5 | 0 | 0,1",
    "1258 | 1259 | 100",
    "23:58 | 23:59 | 00:01",
    "23:59:30 | 00:00 | 00:00:20",
    "11:58 PM | 12:01 AM | 12:02 AM",
    "11:50 | 12:59 | 1:00",
    "12:59:30 | 1:00:10 | 1:01",
    "2024-03-01 12:59 | 2024-03-01 1:00 | 2024-03-01 1:01",
    "1900-01-01 23:59:00 | 1900-01-01 00:01:00 | 1900-01-01 00:02:00",
    "Dec 31 23:59 | Jan 1 00:01 | Jan 1 00:02",
]


@pytest.mark.parametrize("column", PLAIN)
def test_rows_in_any_order_are_sorted(column):
    first, second, third = cells(column)
    assert order_of([first, second, third]) == [0, 1, 2]
    assert order_of([third, second, first]) == sequence_of([third, second, first]) == [2, 1, 0]


@pytest.mark.parametrize("column", ROUND)
def test_a_clock_that_goes_round_is_followed_down_the_rows_but_never_sorted(column):
    first, second, third = cells(column)
    assert order_of([first, second, third]) == [0, 1, 2]
    for rows in ([third, first, second], [third, second, first], [second, third, first]):
        with pytest.raises(irl.InputError, match=r"column 't' may run past (noon|midnight|the new year)"):
            read(rows)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("20:00 | 21:00 | 05:00", "rows 2, 3, 4: .* past midnight"),
        ("05:00 | 20:00 | 21:00", "past midnight"),
        ("8:00 | 10:00 | 12:00 | 4:00 | 5:00", "past noon"),
        ("2358 | 2375 | 2359 | 2359.5 | 1.1.1", "row 6: .*'1.1.1'"),
        ("2024-03-01 23:59 | 2024-03-01 00:01", "past midnight.* Check the dates"),
        ("2024-03-01 11:30 | 2024-03-01 5:10", "past noon"),
        ("2024-03-01 2:00 | 2024-03-01 11:30", "past noon"),
        ("0.9986 | 0.9993 | 0.0007", "past midnight"),
        ("23.97 | 23.98 | 0.02", "past midnight"),
        ("2100 | 200", "past midnight"),
        ("02:58 | 02:59 | 02:01", "summer time.* zone"),
        ("2024-10-27 02:01 | 2024-10-27 02:58", "summer time"),
        ("2024-11-03 01:20 | 2024-11-03 01:55 | 2024-11-03 01:10", "summer time"),
        ("2024-03-01 10:00 IST | 2024-03-01 10:01 UTC", "zones that cannot be compared"),
        ("2024-03-01 10:00Z | 2024-03-01 10:01", "zones that cannot be compared"),
        ("Mar 1 10:00 | 2024-03-01 10:01", "mixes"),
        ("45 | 1:05", "mixes"),
        ("1.9 | 1.10", "1.10 after 1.9"),
        ("950 | 1.200", "between thousands"),
        ("05:30 | 1:00:10", "as minutes and seconds"),
        ("01/02/2024 10:00 | 02/01/2024 10:00", "day first or with the month first"),
        ("Dec-23 | Jan-24", "year first|new year"),
        ("2024-03-01 10:00 | 2024-03-01", "row 3: .* lacks the time of day"),
        ("1:00 PM | 1:05", "row 3: .* AM or PM"),
        ("Mon 10:00 | Tue 9:00", "'Mon 10:00', 'Tue 9:00' cannot be read"),
        ("9:05 | 9:75 | 10:05-10:07", "rows 3, 4: .* cannot be read"),
        ("2024-02-30 | 2024-03-01", "row 2: .* cannot be read"),
        ("1 | ", "row 3: column 't' is empty"),
        ("inf | 1 | ٣", "rows 2, 4: .* cannot be read"),
    ],
)
def test_a_doubt_is_refused_with_its_cause(column, message):
    with pytest.raises(irl.InputError, match=message):
        read(cells(column))


@pytest.mark.parametrize(
    "values",
    [
        [datetime.time(9, 4, 59, 5), datetime.time(9, 5)],
        [datetime.timedelta(seconds=10.5), datetime.timedelta(hours=26)],
        [datetime.datetime(2024, 3, 1, 23, 59), datetime.datetime(2024, 3, 2)],
    ],
)
def test_times_may_be_those_of_a_workbook_or_of_python(values):
    book = openpyxl.Workbook()
    for row in (["trial", "t", "p"], [1, values[1], 2], [1, values[0], 1]):
        book.active.append(row)
    book.save("book.xlsx")
    assert irl.read_trials("book.xlsx", array="z", route="p", trial="trial", order="t").rows["p"].tolist() == ["1", "2"]
    assert order_of(values[::-1]) == [1, 0]


def test_the_verdict_says_where_a_clock_went_round():
    assert "read as past midnight in row 4." in " ".join(read(cells("2358 | 2359 | 0001")).origin.remarks)


def test_a_trial_in_doubt_can_be_set_aside():
    assert order_of(cells("00:01 | 23:59 | 10:02 | 10:01"), [1, 1, 2, 2], skip_faulty=True) == [3, 2]


def test_the_rest_of_the_column_shows_what_a_trial_holds():
    assert order_of(cells("1 | 2358 | 75 | 80"), [1, 1, 2, 2]) == [0, 1, 2, 3]
    assert order_of(cells("00:01 | 23:58 | 00:10 | 31:00"), [1, 1, 2, 2]) == [0, 1, 2, 3]
    assert order_of(cells("01/02/2024 | 02/01/2024 | 13/01/2024 | 14/01/2024"), [1, 1, 2, 2]) == [1, 0, 2, 3]


def test_one_slip_does_not_hide_that_the_clock_went_round():
    with pytest.raises(irl.InputError, match=r"rows 2, 3: .* past midnight"):
        read(cells("2358 | 1 | 1075 | 1080"), [1, 1, 2, 2])


def test_many_digits_that_all_suit_a_clock_are_suspected_sooner():
    others = [1000 + minute for minute in range(30)]
    trial = [0] * 2 + [1 + place // 5 for place in range(30)]
    with pytest.raises(irl.InputError, match=r"rows 2, 3: .* past midnight"):
        read([200, 2100, *others], trial)
    assert order_of([200, 2100]) == [0, 1]


def test_the_format_may_change_between_trials():
    when = "13/01/2024 10:01 | 13/01/2024 10:00 | 01/14/2024 9:01 | 01/14/2024 9:00 | 9:01 | 9:00 | 2 | 1"
    assert order_of(cells(when), [1, 1, 2, 2, 3, 3, 4, 4]) == [1, 0, 3, 2, 5, 4, 7, 6]


def test_two_digit_years_do_not_come_first_if_an_animal_would_take_decades():
    assert sequence_of(cells("01/03/24 | 28/02/24 | 15/01/25")) == [1, 0, 2]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set here")
@pytest.mark.parametrize("zone", ["UTC0", "CET-1CEST", "IST-5:30"])
def test_the_machines_zone_changes_nothing(zone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        try:
            assert order_of(["27 Oct 2024 02:01 CET", "27 Oct 2024 02:59 CEST"]) == [1, 0]
            assert order_of(["2024-03-31 03:10", "2024-03-31 02:30"]) == [1, 0]
            with pytest.raises(irl.InputError, match="zones"):
                read(["2024-03-01 10:00 IST", "2024-03-01 10:01 UTC"])
        finally:
            patch.undo()
            time.tzset()


def with_offset(moment, start):
    zone = datetime.timezone(datetime.timedelta(hours=moment.minute % 5 - 2))
    return moment.replace(tzinfo=datetime.UTC).astimezone(zone).isoformat()


def stopwatch(moment, start):
    minutes, seconds = divmod(int((moment - start).total_seconds()), 60)
    return f"{minutes:02}:{seconds:02}"


def formatted(form):
    return lambda moment, start: moment.strftime(form)


CLEAR = {
    **{
        form: formatted(form) for form in ("%Y-%m-%d %H:%M:%S", "%d %b %Y %I:%M %p", "%d/%m/%Y %H:%M", "%m/%d/%y %H:%M")
    },
    "offsets": with_offset,
    "stopwatch": stopwatch,
    "duration": lambda moment, start: str(moment - start),
    "seconds": lambda moment, start: (moment - start).total_seconds(),
    "frames": lambda moment, start: int((moment - start).total_seconds() * 25),
    "Unix": lambda moment, start: pd.Timestamp(moment).value,
}
CLOCKS = {
    **{form: formatted(form) for form in ("%H:%M", "%H:%M:%S", "%I:%M", "%I:%M:%S %p", "%H%M", "%H%M%S", "%H.%M")},
    **{form: formatted(form) for form in ("%I%M", "%H.%M.%S", "%b %d %H:%M", "%Y-%m-%d %I:%M")},
    "workbook's hhmm": lambda moment, start: moment.hour * 100 + moment.minute,
}


def random_study(rng, write):
    """Trials of up to an hour, many of them near the turn of a half-day, a month or a year."""
    rows = []
    first_day = datetime.datetime(2023, 12, 31) + datetime.timedelta(days=int(rng.choice([0, 31, rng.integers(365)])))
    for trial in range(rng.integers(1, 6)):
        hour = rng.choice([12.8, 23.8, rng.uniform(0, 24)])
        start = (first_day + datetime.timedelta(days=trial, hours=hour)).replace(microsecond=0)
        for seconds in rng.integers(61, 600, rng.integers(2, 7)).cumsum():
            rows.append((trial, write(start + datetime.timedelta(seconds=int(seconds)), start)))
    return pd.DataFrame(rows, columns=["trial", "t"])


@pytest.mark.parametrize("seed", range(3))
def test_random_moments_give_their_true_order_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    needless = []
    for name, write in (CLEAR | CLOCKS).items():
        study = random_study(rng, write)
        arranged = {
            "as run": study,
            "shuffled": study.sample(frac=1, random_state=rng),
            "sorted": study.sort_values("t"),
        }
        for arrangement, sheet in arranged.items():
            try:
                places = order_of(sheet["t"].tolist(), sheet["trial"].tolist())
            except irl.InputError as error:
                looks_like_two_trials = arrangement == "shuffled" and "starts again" in str(error)
                if (name in CLEAR or arrangement == "as run") and not looks_like_two_trials:
                    needless.append((name, arrangement))
                continue
            for _, visits in sheet.iloc[places].groupby("trial"):
                assert visits.index.is_monotonic_increasing, (name, arrangement, sheet)
    assert len(needless) <= 1, needless
