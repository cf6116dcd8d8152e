from irl.cli import main

main()
