from facedouble.cli import main

main()
