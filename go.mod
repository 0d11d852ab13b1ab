module github.com/doorseal/doorseal

go 1.26.0
