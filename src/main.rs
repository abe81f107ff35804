fn main() -> std::process::ExitCode {
    jobgen::run()
}
