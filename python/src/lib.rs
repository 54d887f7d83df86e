//! `hsmhs._native`: the library's public functions, one for one. `_native.pyi` has their types.

mod frames;
mod request;

#[pyo3::pymodule]
mod _native {
    use crate::frames::{Columns, columns, data};
    use crate::request::{Ending, Request, exception};
    use pyo3::prelude::*;
    use std::collections::BTreeMap;
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::sync::Arc;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command_line(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| hsmhs_gpu::command_line(arguments))
    }

    fn job(
        request: Request,
        work: impl FnOnce(hsmhs_gpu::Options) -> hsmhs_gpu::Result<hsmhs_gpu::Results> + Send + 'static,
    ) -> PyResult<Results> {
        request.run(Ending::Awaited, work).map(|results| Results(results.into()))
    }

    fn question<'py>(
        py: Python<'py>,
        request: Request,
        work: impl FnOnce(hsmhs_gpu::Options) -> hsmhs_gpu::Result<hsmhs_gpu::Frame> + Send + 'static,
    ) -> PyResult<Columns<'py>> {
        request.run(Ending::Abandoned, work).map(|frame| columns(py, frame))
    }

    #[pyfunction]
    fn run(table: &Bound<PyAny>, request: Request) -> PyResult<Results> {
        let table = data(table)?;
        job(request, |options| hsmhs_gpu::run(table, options))
    }

    #[pyfunction]
    fn select(table: &Bound<PyAny>, response: String, request: Request) -> PyResult<Results> {
        let table = data(table)?;
        job(request, move |options| hsmhs_gpu::select(table, &response, options))
    }

    #[pyfunction]
    fn classify(
        table: &Bound<PyAny>,
        target: String,
        test: Option<&Bound<PyAny>>,
        request: Request,
    ) -> PyResult<Results> {
        let (table, test) = (data(table)?, test.map(data).transpose()?);
        job(request, move |options| {
            hsmhs_gpu::classify(table, &target, test.into_iter().fold(options, hsmhs_gpu::Options::test))
        })
    }

    #[pyfunction]
    fn score<'py>(table: &Bound<'py, PyAny>, network: PathBuf, request: Request) -> PyResult<Columns<'py>> {
        let (py, table) = (table.py(), data(table)?);
        question(py, request, |options| hsmhs_gpu::score(table, network, options))
    }

    #[pyfunction]
    fn simulate<'py>(py: Python<'py>, network: PathBuf, rows: usize, request: Request) -> PyResult<Columns<'py>> {
        question(py, request, move |options| hsmhs_gpu::simulate(network, rows, options))
    }

    #[pyclass(frozen, module = "hsmhs._native")]
    struct Results(Arc<hsmhs_gpu::Results>);

    #[pymethods]
    impl Results {
        #[new]
        fn from_files(files: BTreeMap<String, Vec<u8>>) -> PyResult<Self> {
            hsmhs_gpu::Results::from_files(files).map(|results| Self(results.into())).map_err(exception)
        }

        fn __getnewargs__(&self) -> (BTreeMap<&str, &[u8]>,) {
            (self.0.files().collect(),)
        }

        #[staticmethod]
        fn open(py: Python, folder: PathBuf) -> PyResult<Self> {
            py.detach(|| hsmhs_gpu::Results::open(folder)).map(|results| Self(results.into())).map_err(exception)
        }

        fn save(&self, py: Python, folder: PathBuf, overwrite: bool) -> PyResult<PathBuf> {
            py.detach(|| self.0.save(folder, overwrite)).map_err(exception)
        }

        fn file(&self, name: &str) -> PyResult<&[u8]> {
            self.0.file(name).map_err(exception)
        }

        fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Columns<'py>> {
            py.detach(|| self.0.table(name)).map(|frame| columns(py, frame)).map_err(exception)
        }

        fn draws<'py>(&self, py: Python<'py>) -> PyResult<Columns<'py>> {
            py.detach(|| self.0.draws()).map(|frame| columns(py, frame)).map_err(exception)
        }

        fn predict<'py>(&self, table: &Bound<'py, PyAny>, request: Request) -> PyResult<Columns<'py>> {
            let (py, results, table) = (table.py(), Arc::clone(&self.0), data(table)?);
            question(py, request, move |options| results.predict(table, options))
        }

        fn query<'py>(&self, py: Python<'py>, target: String, request: Request) -> PyResult<Columns<'py>> {
            let results = Arc::clone(&self.0);
            question(py, request, move |options| results.query(&target, options))
        }

        fn compare<'py>(&self, py: Python<'py>, network: PathBuf, request: Request) -> PyResult<Columns<'py>> {
            let results = Arc::clone(&self.0);
            question(py, request, move |options| results.compare(network, options))
        }
    }
}
