//! Embeddings, a byte for each dimension, and their signs for a quick first look.

use multiversion::multiversion;

use super::top_k::TopK;

/// Each vector is scaled to this length, which keeps nearly every component within a byte.
const LENGTH: f32 = 400.0;

/// The signs of this many dimensions are kept. Static models put the weightiest first.
const SIGNS: usize = 256;

/// Most blocks of this many vectors hold none that is near enough to look at.
const BLOCK: usize = 64;

type Signs = [u64; SIGNS / 64];

#[derive(Clone, Default)]
pub struct Vectors {
    dimensions: usize,
    components: Vec<i8>,
    signs: Vec<Signs>,
}

pub fn quantize(vector: &[f32]) -> Vec<i8> {
    let length = vector.iter().map(|component| component * component).sum::<f32>().sqrt();
    let scale = LENGTH / length.max(f32::EPSILON);
    vector.iter().map(|component| (component * scale) as i8).collect()
}

impl Vectors {
    /// With no dimensions it holds nothing.
    pub fn new(dimensions: usize) -> Self {
        Self { dimensions, ..Self::default() }
    }

    pub fn reserve(&mut self, more: usize) {
        self.signs.reserve(more);
        self.components.reserve(more * self.dimensions);
    }

    pub fn resize(&mut self, count: usize) {
        if self.dimensions > 0 {
            self.signs.resize(count, Signs::default());
        }
        self.components.resize(count * self.dimensions, 0);
    }

    /// The last takes its place.
    pub fn swap_remove(&mut self, number: usize) {
        if self.dimensions > 0 {
            self.signs.swap_remove(number);
            self.components
                .copy_within(self.signs.len() * self.dimensions.., number * self.dimensions);
            self.resize(self.signs.len());
        }
    }

    /// `bytes` holds the vectors from `first` on.
    pub fn set(&mut self, first: usize, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let target = &mut self.components[first * self.dimensions..][..bytes.len()];
        target.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte.cast_signed());
        for (number, vector) in (first..).zip(target.chunks(self.dimensions)) {
            self.signs[number] = signs(vector);
        }
    }

    pub fn cosine(&self, number: usize, other: &[i8]) -> f32 {
        dot(&self.components[number * self.dimensions..][..self.dimensions], other) as f32
            / (LENGTH * LENGTH)
    }

    /// About the nearest of the wanted vectors, in no order.
    pub fn nearest(
        &self,
        vector: &[i8],
        limit: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let (wanted, mut best, mut counts) = (signs(vector), TopK::new(limit), [0; BLOCK]);
        for (first, block) in (0..).step_by(BLOCK).zip(self.signs.chunks(BLOCK)) {
            if f32::from(count_agreeing(block, wanted, &mut counts)) > best.floor() {
                for (number, &count) in (first..).zip(&counts[..block.len()]) {
                    best.offer_if(count.into(), number, || is_wanted(number));
                }
            }
        }
        best.into_vec()
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

/// Returns the highest count.
#[multiversion(targets("x86_64+popcnt"))]
fn count_agreeing(block: &[Signs], wanted: Signs, counts: &mut [u16]) -> u16 {
    let mut highest = 0;
    for (signs, count) in block.iter().zip(counts) {
        *count = SIGNS as u16
            - (0..wanted.len()).map(|word| (signs[word] ^ wanted[word]).count_ones()).sum::<u32>()
                as u16;
        highest = highest.max(*count);
    }
    highest
}

fn signs(vector: &[i8]) -> Signs {
    let mut signs = Signs::default();
    for (word, components) in signs.iter_mut().zip(vector.chunks(64)) {
        for (byte, eight) in components.as_chunks::<8>().0.iter().enumerate() {
            // The product gathers the eight top bits in its own top byte.
            let tops = u64::from_le_bytes(eight.map(i8::cast_unsigned)) & 0x8080_8080_8080_8080;
            *word |= tops.wrapping_mul(0x0002_0408_1020_4081) >> 56 << (byte * 8);
        }
    }
    signs
}
