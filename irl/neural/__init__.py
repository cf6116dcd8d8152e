from irl.neural.planner import log_policy
