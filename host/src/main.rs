//! The `khost` command.

fn main() -> std::process::ExitCode {
    khost::main()
}
