//! The program. All of it is in the library, so that tests can reach its logic.

fn main() -> std::process::ExitCode {
    raidsweep::cli::main()
}
