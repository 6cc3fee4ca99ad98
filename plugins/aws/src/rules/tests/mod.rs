//! Cases for the rules that hold under every installer.

mod cluster;
mod data;
mod needs;
mod network;
mod properties;
mod reading;
mod records;
mod regions;
mod stacks;
