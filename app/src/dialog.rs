//! What asks the person something.

pub mod approval;
pub mod confirm;
pub mod connect;
pub mod palette;

/// The neighbour of `current` among `options`, round the ends.
pub fn neighbour<T: Copy + PartialEq>(options: &[T], current: T, forwards: bool) -> T {
    let Some(index) = options.iter().position(|option| *option == current) else {
        return *options.first().unwrap_or(&current);
    };
    options[(index + if forwards { 1 } else { options.len() - 1 }) % options.len()]
}
