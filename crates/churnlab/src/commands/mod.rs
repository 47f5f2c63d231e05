pub(crate) mod authoring;
pub(crate) mod catalog;
pub(crate) mod run;
pub(crate) mod tools;
