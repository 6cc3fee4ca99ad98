mod controllers;
mod installers;
mod strangers;
