# Built beside the programs, for the benchmarks, and never installed.
skerry_program(skerry-load load.c cli)
