//! What a host may do around a call.
