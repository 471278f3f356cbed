use super::super::lock;
use super::Caller;
use super::errors::create_reasoned_error;
use rmcp::ErrorData;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Counts something that a server keeps, so that a request is refused before memory runs out.
/// A verified caller may hold only a share. The others cannot be told apart, so they have none.
pub(super) struct Budget {
    /// What ends the sentence "The caller has its limit of".
    what: &'static str,
    total: usize,
    share: usize,
    used: Mutex<Used>,
}

#[derive(Default)]
struct Used {
    total: usize,
    by_caller: HashMap<String, usize>,
}

/// A part of a budget, which is given back when it is dropped.
pub(super) struct Lease {
    budget: Arc<Budget>,
    caller: Option<String>,
    amount: usize,
}

impl Budget {
    pub fn new(what: &'static str, total: usize, share: Option<usize>) -> Arc<Self> {
        let share = share.unwrap_or(total.div_ceil(4));
        Arc::new(Self {
            what,
            total,
            share,
            used: Mutex::default(),
        })
    }

    /// Fails with `data.reason` "limit" if there is no room.
    pub fn take(
        self: &Arc<Self>,
        caller: Option<&Caller>,
        amount: usize,
    ) -> Result<Lease, ErrorData> {
        let mut lease = Lease {
            budget: self.clone(),
            caller: caller.map(|caller| caller.id.clone()),
            amount: 0,
        };
        lease.grow(amount).map(|()| lease)
    }
}

impl Lease {
    pub fn grow(&mut self, amount: usize) -> Result<(), ErrorData> {
        let Budget {
            what,
            total,
            share,
            used,
        } = &*self.budget;
        let refuse = |holder, limit| {
            Err(create_reasoned_error(
                "limit",
                format!("The {holder} has its limit of {limit} {what}"),
            ))
        };
        let used = &mut *lock(used);
        if used.total + amount > *total {
            return refuse("server", total);
        }
        if let Some(caller) = &self.caller {
            let held = used.by_caller.get(caller).unwrap_or(&0) + amount;
            if held > *share {
                return refuse("caller", share);
            }
            used.by_caller.insert(caller.clone(), held);
        }
        used.total += amount;
        self.amount += amount;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let used = &mut *lock(&self.budget.used);
        used.total -= self.amount;
        let Some((caller, held)) = self
            .caller
            .as_ref()
            .and_then(|id| used.by_caller.remove_entry(id))
        else {
            return;
        };
        if held > self.amount {
            used.by_caller.insert(caller, held - self.amount);
        }
    }
}

/// About how many bytes a JSON text takes while it is served. Its length alone would
/// mislead, since each of its values is decoded several times. The text need not be valid.
pub(super) fn weigh_json(text: &[u8]) -> usize {
    const COPIES: usize = 4;
    const BYTES_PER_VALUE: usize = 192;
    let (mut weight, mut in_string, mut bytes) = (COPIES * text.len(), false, text.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = bytes.next(),
            b',' | b'{' | b'[' if !in_string => weight += BYTES_PER_VALUE,
            _ => {}
        }
    }
    weight
}
