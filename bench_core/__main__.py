from bench_core.cli.commands import main

main()
