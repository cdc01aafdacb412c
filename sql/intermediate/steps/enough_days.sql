-- One row if these months have the six days that a step takes: three before it and three from it on.
-- scope: neighbours
select count(*) as days from (select distinct date from points where date is not null limit 6) having count(*) >= 6
