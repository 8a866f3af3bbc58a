from goldenapp.cli import main

main(prog_name="goldenapp")
