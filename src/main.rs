fn main() -> std::process::ExitCode {
    th3gen::cli::main()
}
