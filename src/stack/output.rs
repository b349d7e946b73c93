//! What one node hands to the next: some like devices, with their geometry.

use std::rc::Rc;

use super::{Class, NodeId, Port, Reliance};
use crate::model::{Role, Size};

#[derive(Clone)]
pub struct Output {
    pub port: Port,
    /// Fast, where they are made of fast devices alone.
    pub role: Role,
    /// One for each device.
    pub reliances: Rc<[Reliance]>,
    /// One for each device, or none where the disks are not known.
    pub sizes: Vec<Size>,
    /// `member_size`, until some node has kept to it.
    pub limit: Option<Size>,
    pub stripe: Option<Stripe>,
    /// How many disks' worth of data each device holds.
    pub data_members: f64,
}

#[derive(Clone, Copy)]
pub struct Stripe {
    pub chunk: Size,
    /// In chunks, as the kernel counts them. For RAID10 that is not the capacity.
    pub width: u64,
    /// What a write must cover whole to need no parity reads.
    pub parity_row: Option<Size>,
}

impl Output {
    pub fn count(&self) -> u64 {
        self.reliances.len() as u64
    }

    pub fn part(&self, index: u64) -> Port {
        Port { part: (self.count() > 1).then_some(index as u16), ..self.port }
    }

    pub fn parts(&self) -> Vec<Port> {
        (0..self.count()).map(|index| self.part(index)).collect()
    }

    /// The space used on each device: the limit, or else what `less` leaves of its size.
    pub fn used(&self, less: impl Fn(Size) -> Size) -> impl Iterator<Item = Size> {
        self.sizes.iter().map(move |size| self.limit.unwrap_or(less(*size)))
    }

    /// Where data can start after a header, if it is to stay in step with the stripes.
    pub fn aligned(&self, header: Size) -> u64 {
        let row = self.stripe.map_or(0, |stripe| stripe.chunk.0 * stripe.width);
        header.0.next_multiple_of(row.max(1))
    }

    /// One device-mapper device on each of these devices.
    pub fn mapped(&self, node: NodeId, sizes: impl Iterator<Item = Size>) -> Self {
        Self { port: Port::new(Class::Mapping, node), sizes: sizes.collect(), ..self.clone() }
    }

    /// The same devices, once they are lost without `other` too.
    pub fn relying_on(&self, other: &Reliance) -> Self {
        let each = self.reliances.iter().map(|own| Reliance::on_all([own, other]));
        Self { reliances: each.collect(), ..self.clone() }
    }

    /// What these devices rely on, if each has a copy of the same data.
    pub fn as_mirror(&self) -> Reliance {
        Reliance::on_all_but(self.count().saturating_sub(1), &*self.reliances)
    }

    /// One device or filesystem over all of these devices, with the space of `data` of them.
    pub fn joined(&self, size: Option<Size>, data: f64, reliance: Reliance) -> Self {
        Self {
            reliances: Rc::new([reliance]),
            sizes: size.into_iter().collect(),
            limit: None,
            data_members: data * self.data_members,
            ..*self
        }
    }
}
