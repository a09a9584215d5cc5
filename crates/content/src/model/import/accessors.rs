//! Reading accessors of any component type, so that quantised meshes read as plain ones do.

use gltf::{
    Accessor,
    accessor::{DataType, sparse::IndexType},
    buffer::View,
};
use protocol::limits::LEVEL_TRIANGLES;

use super::buffers::Buffers;

impl Buffers<'_> {
    /// Items of `N` numbers. Without an accessor there are none.
    pub(super) fn floats<const N: usize>(
        &self,
        accessor: Option<Accessor>,
    ) -> Result<Vec<[f32; N]>, String> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        let kind = accessor.data_type();
        let full_scale = match kind {
            DataType::I8 => f64::from(i8::MAX),
            DataType::U8 => f64::from(u8::MAX),
            DataType::I16 => f64::from(i16::MAX),
            DataType::U16 => f64::from(u16::MAX),
            DataType::U32 | DataType::F32 => 1.0,
        };
        match accessor.normalized() {
            true => self.items(&accessor, |number| (number / full_scale).max(-1.0) as f32),
            false => self.items(&accessor, |number| number as f32),
        }
    }

    /// The same, for indices.
    pub(super) fn integers<const N: usize>(
        &self,
        accessor: Option<Accessor>,
    ) -> Result<Vec<[u32; N]>, String> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        match accessor.data_type() {
            DataType::U8 | DataType::U16 | DataType::U32 => self.items(&accessor, |it| it as u32),
            _ => Err(wrong_type(&accessor)),
        }
    }

    fn items<T: Copy + Default, const N: usize>(
        &self,
        accessor: &Accessor,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>, String> {
        let index = accessor.index();
        let count = accessor.count();
        if accessor.dimensions().multiplicity() != N {
            return Err(wrong_type(accessor));
        }
        if !(1..=LEVEL_TRIANGLES * 3).contains(&count) {
            let limit = format!("a level or a model may have {LEVEL_TRIANGLES} triangles");
            return Err(format!("has accessor {index} with {count} items; {limit}"));
        }
        let overrun = || format!("has accessor {index} that reads past the end of its buffer");
        let kind = accessor.data_type();
        let item = |bytes: &[u8]| -> [T; N] {
            std::array::from_fn(|part| convert(number(kind, &bytes[part * kind.size()..])))
        };
        let strided = |view, offset, count, size| {
            self.strided(&view, offset, count, size).ok_or_else(overrun)
        };
        let mut items = match accessor.view() {
            Some(view) => {
                strided(view, accessor.offset(), count, accessor.size())?.map(item).collect()
            }
            None => vec![[T::default(); N]; count],
        };
        if let Some(sparse) = accessor.sparse() {
            let indices = sparse.indices();
            let values = sparse.values();
            let index_kind = match indices.index_type() {
                IndexType::U8 => DataType::U8,
                IndexType::U16 => DataType::U16,
                IndexType::U32 => DataType::U32,
            };
            let indices =
                strided(indices.view(), indices.offset(), sparse.count(), index_kind.size())?;
            let values = strided(values.view(), values.offset(), sparse.count(), accessor.size())?;
            for (index, value) in indices.zip(values) {
                *items.get_mut(number(index_kind, index) as usize).ok_or_else(overrun)? =
                    item(value);
            }
        }
        Ok(items)
    }

    /// The bytes of each of `count` items. `None` if the view does not hold them all.
    fn strided<'s>(
        &'s self,
        view: &View,
        offset: usize,
        count: usize,
        size: usize,
    ) -> Option<impl Iterator<Item = &'s [u8]> + use<'s>> {
        let stride = Some(view.stride().unwrap_or(size)).filter(|stride| *stride >= size)?;
        let length = count.checked_sub(1)?.checked_mul(stride)?.checked_add(size)?;
        Some(self.view(view)?.get(offset..)?.get(..length)?.chunks(stride))
    }
}

fn wrong_type(accessor: &Accessor) -> String {
    format!("has accessor {} of the wrong type for its use", accessor.index())
}

/// The one at the start of `bytes`.
#[inline]
fn number(kind: DataType, bytes: &[u8]) -> f64 {
    let two = || [bytes[0], bytes[1]];
    let four = || [bytes[0], bytes[1], bytes[2], bytes[3]];
    match kind {
        DataType::I8 => bytes[0].cast_signed().into(),
        DataType::U8 => bytes[0].into(),
        DataType::I16 => i16::from_le_bytes(two()).into(),
        DataType::U16 => u16::from_le_bytes(two()).into(),
        DataType::U32 => u32::from_le_bytes(four()).into(),
        DataType::F32 => f32::from_le_bytes(four()).into(),
    }
}
