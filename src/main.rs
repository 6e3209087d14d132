fn main() -> std::process::ExitCode {
    padhelm::main()
}
