//! Benchside with no windows and no graphics libraries, for CI and lab machines.

fn main() -> std::process::ExitCode {
    benchside_cli::main(None)
}
