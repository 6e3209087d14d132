//! Which user a connection over loopback comes from.

/// The user of each socket in one of the kernel's tables that goes from `client_port` to `port`.
fn owners(table: &str, client_port: u16, port: u16) -> impl Iterator<Item = u32> {
    let (from, to) = (format!(":{client_port:04X}"), format!(":{port:04X}"));
    table.lines().filter_map(move |line| {
        let fields = Vec::from_iter(line.split_whitespace());
        let is_it = fields.get(1)?.ends_with(&from) && fields.get(2)?.ends_with(&to);
        fields.get(7).filter(|_| is_it)?.parse().ok()
    })
}

/// Root counts as no other user, in either place: `sudo` and WSL's relay stand in for the person.
pub fn is_from_other_user(client_port: u16, port: u16) -> bool {
    let own = rustix::process::getuid().as_raw();
    // An IPv6 socket can reach an IPv4 address too.
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    let mut users = tables.iter().flatten().flat_map(|table| owners(table, client_port, port));
    own != 0 && users.any(|user| user != own && user != 0)
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    #[test]
    fn a_connection_is_found_in_the_kernels_table() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let stream = TcpStream::connect(server).unwrap();
        let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
        let found = |port| super::owners(&table, stream.local_addr().unwrap().port(), port).next();
        assert_eq!(found(server.port()), Some(rustix::process::getuid().as_raw()));
        assert_eq!(found(1), None);
    }
}
