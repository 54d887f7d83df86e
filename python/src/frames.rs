//! Tables between NumPy arrays and the library's frames.

use hsmhs_gpu::{Column, Data, Frame, Labels};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use std::path::PathBuf;

#[derive(FromPyObject)]
enum Given<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// With whether they are declared categories.
    Labels(Vec<String>, PyReadonlyArray1<'py, u32>, bool),
}

#[derive(IntoPyObject)]
pub enum Returned<'py> {
    Numbers(Bound<'py, PyArray1<f64>>),
    Labels(Vec<String>, Bound<'py, PyArray1<u32>>, bool),
}

pub type Columns<'py> = Vec<(String, Returned<'py>)>;

/// From a path, or from named columns that Python converts one at a time.
pub fn data(table: &Bound<PyAny>) -> PyResult<Data> {
    if let Ok(path) = table.extract::<PathBuf>() {
        return Ok(path.into());
    }
    let frame = table.try_iter()?.try_fold(Frame::new(), |frame, named| {
        table.py().check_signals()?;
        let (name, given): (String, Given) = named?.extract()?;
        let column = match given {
            Given::Numbers(numbers) => Column::Numbers(numbers.as_array().to_vec()),
            Given::Labels(levels, codes, are_categories) => {
                let labels = Labels { levels, codes: codes.as_array().to_vec() };
                if are_categories { Column::Categories(labels) } else { Column::Text(labels) }
            }
        };
        PyResult::Ok(frame.with(name, column))
    });
    frame.map(Data::from)
}

pub fn columns(py: Python, frame: Frame) -> Columns {
    let returned = |column: Column| match column {
        Column::Numbers(numbers) => Returned::Numbers(numbers.into_pyarray(py)),
        Column::Text(Labels { levels, codes }) => Returned::Labels(levels, codes.into_pyarray(py), false),
        Column::Categories(Labels { levels, codes }) => Returned::Labels(levels, codes.into_pyarray(py), true),
    };
    frame.into_columns().into_iter().map(|(name, column)| (name, returned(column))).collect()
}
