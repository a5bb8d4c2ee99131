// Two closures of one function, and a trait of the program's own on a standard type.
use std::{hint::black_box, thread::sleep, time::Duration};

trait Rest {
    fn rest(&self) -> u64;
}

impl Rest for Vec<u64> {
    #[inline(never)]
    fn rest(&self) -> u64 {
        sleep(Duration::from_millis(self[0]));
        black_box(self[0])
    }
}

fn main() {
    let steps: [&dyn Fn() -> u64; 2] = [&|| vec![10].rest() + 1, &|| vec![20].rest() + 2];
    for step in black_box(steps) {
        step();
    }
}
