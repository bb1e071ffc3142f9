//! Unique, run-length encoding, its inverse, and the counting sort.

use std::any::type_name;
use std::fmt::Debug;

use bytemuck::{Pod, bytes_of};
use rand::RngExt;
use warpfold::{Error, Integer, Offset, Unsigned};
use warpfold_testkit::{Case, Random, assert_same, under_hostile_schedules};

use crate::support::compaction::Room;
use crate::support::number::Number;
use crate::support::segmentation::Profile;
use crate::support::{Rig, binning, side_by_side, sweep_items, then_poison};

/// Runs of any profile, whose neighbours differ in a single bit.
fn runs<T: Pod>(random: &mut Random, len: usize) -> Vec<T> {
    let (mut items, mut value) = (Vec::with_capacity(len), random.bits::<T>(1)[0]);
    for length in random.pick(&Profile::ALL).lengths(random, len) {
        items.resize(items.len() + length, value);
        bytemuck::bytes_of_mut(&mut value)[random.below(size_of::<T>())] ^= 1 << random.below(8);
    }
    items
}

fn check_encoding<T: Pod + Debug, U: Number + Unsigned>(rig: &mut Rig, cases: &[Case]) {
    let Rig { q, random } = rig;
    for &case in cases {
        let items = runs::<T>(random, case.len);
        let runs = items[..case.taken()].chunk_by(|a, b| bytes_of(a) == bytes_of(b));
        let (firsts, sizes): (Vec<T>, Vec<U>) =
            runs.map(|run| (run[0], U::from_int(run.len() as i128))).unzip();
        let (input, room) = (case.input(&items), Room::draw(random, firsts.len(), case.len));

        let context = ("unique", type_name::<T>(), case);
        let (mut values, mut count) = (random.output(room.capacity), random.output(1));
        let enqueued = q.unique(&input, &mut values, &mut count);
        room.finish(q, enqueued, &count, &context);
        room.assert_holds(&values, firsts.clone(), &context);

        let context = ("run_length_encode", type_name::<T>(), case);
        let (mut values, mut count) = (random.output(room.capacity), random.output(1));
        let mut lengths = random.output::<U>(room.capacity);
        let enqueued = q.run_length_encode(&input, &mut values, &mut lengths, &mut count);
        room.finish(q, enqueued, &count, &context);
        room.assert_holds(&values, firsts, &context);
        room.assert_holds(&lengths, sizes, &context);
    }
}

fn check_expand<T: Pod + Debug, K: Number + Offset>(rig: &mut Rig, items: usize) {
    let Rig { q, random } = rig;
    for profile in Profile::ALL {
        let lengths = profile.lengths(random, items);
        let counts = [0, random.below(lengths.len() + 1) as u64, u64::MAX];
        let count = random.one_in(4).then(|| random.pick(&counts));
        let case = Case { count, ..random.shifted(lengths.len()) };
        let (taken, values) = (case.taken(), random.bits::<T>(lengths.len()));
        let runs = values.iter().zip(&lengths).take(taken);
        let expected: Vec<_> =
            runs.flat_map(|(&value, &length)| std::iter::repeat_n(value, length)).collect();

        let cases = side_by_side(random, case);
        let lengths: Vec<_> = lengths.iter().map(|&length| K::from_int(length as i128)).collect();
        let room = Room::draw(random, expected.len(), items + 100);
        let (values, lengths) = (cases[0].input(&values), cases[1].input(&lengths));
        let (mut out, mut count) = (random.output(room.capacity), random.output(1));
        let context = (type_name::<(T, K)>(), profile, cases);
        let enqueued = q.expand(&values, &lengths, &mut out, &mut count);
        room.finish(q, enqueued, &count, &context);
        room.assert_holds(&out, expected, &context);
    }
}

fn check_sort<K: Number + Integer, U: Number + Unsigned + Offset>(
    rig: &mut Rig,
    loads: &[binning::Load],
) {
    let Rig { q, random } = rig;
    for &binning::Load { case, bins } in loads {
        let (least, greatest) = (K::LEAST.int(), K::GREATEST.int());
        let span = (bins as i128 - 1).min(greatest - least);
        let low = [least, greatest - span, random.random_range(least..=greatest - span)];
        let (low, bins) = (random.pick(&low), span as usize + 1);
        let keys = binning::keys::<i64>(random, case.len, bins);
        let keys: Vec<_> = keys.iter().map(|key| K::from_int(low + key.int())).collect();

        let (first, last) = (K::from_int(low), K::from_int(low + span));
        let mut expected = keys[..case.taken()].to_vec();
        expected.retain(|key| (first..=last).contains(key));
        expected.sort_unstable();
        let start = |key| U::from_int(expected.partition_point(|it| it.int() < key) as i128);
        let starts: Vec<_> = (low..=low + span + 1).map(start).collect();
        let outcome = match (case.taken() - expected.len()) as u64 {
            0 => Ok(()),
            count => Err(Error::KeysOutOfRange { count }),
        };

        let input = case.input(&keys);
        let (mut sorted, mut offsets) = (random.output(case.len), random.output::<U>(bins + 1));
        let enqueued = match last < K::GREATEST && random.one_in(2) {
            true => q.counting_sort(&input, first..last.nudged(1), &mut sorted, &mut offsets),
            false => q.counting_sort(&input, first..=last, &mut sorted, &mut offsets),
        };
        let context = (type_name::<(K, U)>(), first..=last, case);
        assert_eq!((enqueued, q.wait()), (Ok(()), outcome), "{context:?}");
        assert_same(&offsets.to_vec(), &starts, &context);
        assert_same(&sorted.to_vec(), &then_poison(expected, case.len), &context);
    }
}

#[test]
fn encoding_records() {
    let rig = &mut Rig::new(1);
    each!(T in records => {
        let cases = rig.some_cases::<T>();
        check_encoding::<T, u32>(rig, &cases);
    });
}

#[test]
fn encoding_around_every_boundary() {
    let rig = &mut Rig::new(2);
    each!(T in [u8, u16, u32, u64, [u16; 3]] => {
        let cases = rig.random.all_cases(sweep_items::<T>() / 2);
        check_encoding::<T, u64>(rig, &cases);
    });
}

#[test]
fn equality_is_of_bits() -> warpfold::Result<()> {
    let Rig { mut q, mut random } = Rig::new(3);
    let input = random.input(&[0.0, -0.0, f32::NAN, f32::NAN, -f32::NAN]);
    let (mut out, mut count) = (random.output(4), random.output(1));
    q.unique(&input, &mut out, &mut count)?;
    assert_same(&q.to_vec(&out)?, &[0.0, -0.0, f32::NAN, -f32::NAN], &"zeros and NaNs");
    Ok(())
}

#[test]
fn expanding_records() {
    let rig = &mut Rig::new(4);
    each!(T in records => check_expand::<T, u32>(rig, sweep_items::<T>().min(4500)));
}

#[test]
fn expanding_by_every_type_of_length() {
    let rig = &mut Rig::new(5);
    each!(K in offsets => for items in [0, 1, 513, 9000] {
        check_expand::<u16, K>(rig, items);
    });
}

/// A warp marks the ends in 1024 items at a time, and fills runs of 128 or more by themselves.
#[test]
fn expanding_runs_on_both_sides_of_long() {
    let Rig { mut q, mut random } = Rig::new(8);
    each!(T in [u8, u64, [u16; 3]] => for longest in [70, 128, 140, 1100] {
        let lengths = random.vec(200_000 / longest, |random| {
            if random.one_in(5) { 0 } else { random.below(longest + 1) as u32 }
        });
        let values = random.bits::<T>(lengths.len());
        let runs = values.iter().zip(&lengths);
        let expected =
            Vec::from_iter(runs.flat_map(|(&value, &length)| vec![value; length as usize]));
        let (values, lengths) = (random.input(&values), random.input(&lengths));
        let (mut out, mut count) = (random.output(expected.len()), random.output(1));
        q.expand(&values, &lengths, &mut out, &mut count).unwrap();
        assert_same(&q.to_vec(&out).unwrap(), &expected, &(type_name::<T>(), longest));
    });
}

#[test]
fn counting_sorts() {
    let rig = &mut Rig::new(6);
    let loads = binning::some_loads(&mut rig.random);
    each!(K in integers => check_sort::<K, u32>(rig, &loads));
    check_sort::<i32, u64>(rig, &loads);
}

#[test]
fn sanitizer_sample() {
    let rig = &mut Rig::new(7);
    under_hostile_schedules(|_| {
        let case = rig.random.shifted(17_001);
        check_encoding::<u32, u32>(rig, &[case]);
        check_encoding::<[u32; 3], u64>(rig, &[case]);
        check_expand::<u32, u32>(rig, 4500);
        check_sort::<i32, u32>(rig, &[binning::Load { case, bins: 300 }]);
    });
}
