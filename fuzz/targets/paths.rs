//! Any text as an artifact's path, and what follows its first line as the path template.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (path, template) = text.split_once('\n').map_or((text, None), |(path, template)| (path, Some(template)));
    inferlake_fuzz::read_path(path, template);
});
