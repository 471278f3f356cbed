//! Servers and clients on rmcp, the official Rust SDK.
