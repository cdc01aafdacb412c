//! How a file goes to the store, which depends on when the run reads it again.

use bytes::Bytes;

use super::Area;
use crate::lake::AtHand;
use crate::schema::base::Base;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// It stays in the system's cache, since all of it is read soon.
    Cached,
    Direct,
    /// The run goes on meanwhile. It can be read from the store after `Writer::catch_up`.
    Behind,
}

impl Route {
    /// Also keeps the file at hand, if that is of use and all such take at most `most` bytes.
    pub fn of((area, table): (Area, &str), (path, bytes): (&str, &Bytes), at_hand: &AtHand, most: usize) -> Self {
        match area {
            // A copy leaves the encoder's spare room behind.
            Area::State
                if table == Base::Runs.name()
                    && at_hand.keep(path, bytes.len(), most, || Bytes::copy_from_slice(bytes)) =>
            {
                Self::Direct
            }
            Area::State => Self::Cached,
            Area::Tables => match table {
                "requests" => Self::Cached,
                // The next scopes wait for them, but read few of their columns.
                "points" if at_hand.keep(path, bytes.len(), most / 2, || bytes.clone()) => Self::Behind,
                "runs" => Self::Behind,
                _ => Self::Direct,
            },
        }
    }
}
