//! Finding and opening a device, and the buffers that live on it.

mod buffer;

pub use buffer::{GrowingBuffer, Readback};

use crate::error::{Error, Result};
use std::sync::{Arc, OnceLock};
use wgpu::DeviceType;

/// wgpu's default limits: 128 MiB a binding, and 65,535 workgroups a dimension.
pub const BINDING_WORDS: usize = 1 << 25;
pub const MOST_WORKGROUPS: usize = 65_535;

/// An adapter that can run our shaders.
#[derive(Clone)]
pub struct Adapter(wgpu::Adapter);

/// Every usable adapter, best first. `WGPU_BACKEND` narrows the search.
pub fn adapters() -> Vec<Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    found.retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS));
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    found.into_iter().map(Adapter).collect()
}

/// The adapter that `--backend auto` would use.
pub fn best_hardware(adapters: &[Adapter]) -> Option<&Adapter> {
    adapters.iter().find(|adapter| !adapter.is_software())
}

impl Adapter {
    pub fn name(&self) -> String {
        self.0.get_info().name
    }

    pub fn api(&self) -> &'static str {
        self.0.get_info().backend.to_str()
    }

    pub fn is_software(&self) -> bool {
        self.0.get_info().device_type == DeviceType::Cpu
    }

    /// Opens the device with the default limits, which every adapter of ours meets.
    pub fn open(&self) -> Result<Gpu> {
        let request = self.0.request_device(&wgpu::DeviceDescriptor::default());
        let (device, queue) = pollster::block_on(request).map_err(failure)?;
        let fault = Arc::<OnceLock<String>>::default();
        // Without a handler wgpu panics, on a failed allocation too.
        let on_error = Arc::clone(&fault);
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
        let on_loss = Arc::clone(&fault);
        device.set_device_lost_callback(move |_, message| {
            drop(on_loss.set(format!("the device was lost {message}").trim_end().into()))
        });
        Ok(Gpu { device, queue, name: self.name(), fault })
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Device(cause.to_string())
}

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub name: String,
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Fails once the device has reported an error or been lost.
    pub fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(failure(fault)))
    }

    /// Runs work on the device. wgpu panics in places when a device is lost; that becomes an error.
    pub fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        self.check()?;
        outcome.unwrap_or_else(|_| Err(failure("the driver stopped answering")))
    }

    /// The shader must clear its own workgroup memory, which it can do in parallel.
    pub fn pipeline(&self, source: &str, entry_point: &str) -> wgpu::ComputePipeline {
        let label = Some(entry_point);
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: label,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    /// Records one dispatch, with `buffers` at bindings 0, 1 and so on.
    pub fn dispatch(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::ComputePipeline,
        buffers: &[&wgpu::Buffer],
        grid: [u32; 2],
    ) {
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let layout = &pipeline.get_bind_group_layout(0);
        let bindings =
            self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(grid[0], grid[1], 1);
    }
}

/// A device for a test, or `None` after saying that the test is skipped.
#[cfg(test)]
pub fn for_test(test: &str) -> Option<Gpu> {
    use std::io::Write;
    let gpu = adapters().first().map(|adapter| adapter.open().unwrap());
    if gpu.is_none() {
        assert!(
            std::env::var("HSMHS_REQUIRE_GPU").as_deref() != Ok("1"),
            "HSMHS_REQUIRE_GPU=1, but there is no adapter"
        );
        // Written directly, since the test harness hides what a passing test prints.
        writeln!(std::io::stderr(), "SKIPPED {test}: no GPU adapter").unwrap();
    }
    gpu
}
