from gebvkit.cli import main

main()
