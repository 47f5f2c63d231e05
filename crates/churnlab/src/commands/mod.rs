pub(crate) mod authoring;
pub(crate) mod baseline;
pub(crate) mod catalog;
pub(crate) mod clean;
pub(crate) mod doctor;
pub(crate) mod results;
pub(crate) mod run;
pub(crate) mod tools;
