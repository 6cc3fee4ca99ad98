mod aks;
mod controllers;
mod installers;
