//! Every input is a number, spelled in its sender's own letters, so that the far end shows which
//! inputs arrived and how often. Pure.

/// The first letter starts a number, and the other four are its digits.
#[derive(Clone, Copy)]
pub struct Alphabet(pub &'static str);

const DIGITS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    /// Reported as sent: it has to arrive, whole and once.
    Sent,
    /// Reported as failed before anything was sent.
    NotSent,
    /// Reported as failed partway, or not at all: any start of it may arrive, once.
    Doubtful,
}

impl Claim {
    pub fn of(envelope: &serde_json::Value) -> Claim {
        match envelope["error"]["message"].as_str() {
            None if envelope["success"] == true => Claim::Sent,
            Some(message) if message.contains("Nothing was sent") => Claim::NotSent,
            _ => Claim::Doubtful,
        }
    }
}

pub struct Ledger {
    alphabet: Alphabet,
    count: usize,
    claims: Vec<(String, Claim)>,
    pub arrived: usize,
}

impl Ledger {
    pub fn new(alphabet: Alphabet) -> Ledger {
        Ledger { alphabet, count: 0, claims: Vec::new(), arrived: 0 }
    }

    pub fn next_input(&mut self) -> String {
        self.count += 1;
        let letters = self.alphabet.0.as_bytes();
        let digits = (0..DIGITS).map(|place| letters[1 + self.count / 4_usize.pow(place) % 4]);
        [letters[0]].into_iter().chain(digits).map(char::from).collect()
    }

    pub fn record(&mut self, input: String, claim: Claim) {
        self.claims.push((input, claim));
    }

    /// Settles the claims so far against what each far end has received since the last time.
    pub fn settle(&mut self, far_ends: &[String]) -> Result<(), String> {
        let start = &self.alphabet.0[..1];
        let mut pieces = Vec::new();
        for received in far_ends {
            let own: String = received.chars().filter(|&it| self.alphabet.0.contains(it)).collect();
            let mut parts = own.split(start);
            // A new X server may get the end of an input before it is watched.
            if parts.next().is_some_and(|head| head.len() > DIGITS as usize) {
                return Err(format!("`{own}` does not start as an input does"));
            }
            pieces.extend(parts.map(|rest| format!("{start}{rest}")));
        }
        // A long piece fits the fewest inputs, so it chooses first.
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        let mut open = std::mem::take(&mut self.claims);
        let all = format!("claims: {open:?}\nreceived: {far_ends:?}");
        for piece in pieces {
            let fits = |(input, claim): &(String, Claim)| match claim {
                Claim::Sent => *input == piece,
                Claim::NotSent => false,
                Claim::Doubtful => input.starts_with(&piece),
            };
            let found = open.iter().position(fits);
            let found = found
                .ok_or_else(|| format!("`{piece}` arrived twice, or against its report\n{all}"))?;
            self.arrived += usize::from(open.swap_remove(found).0 == piece);
        }
        match open.iter().find(|it| it.1 == Claim::Sent) {
            Some((input, _)) => Err(format!("`{input}` was reported as sent, and is lost\n{all}")),
            None => Ok(()),
        }
    }
}
