from tree2rules.cli.main import run

run()
