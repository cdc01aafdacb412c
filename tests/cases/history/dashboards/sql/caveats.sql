select 'mine' as note
