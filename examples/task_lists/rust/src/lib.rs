//! The arithmetic and the printing of a shop's till.

pub mod columns;
pub mod discount;
pub mod names;
pub mod receipt;
pub mod rounding;
pub mod tax;
