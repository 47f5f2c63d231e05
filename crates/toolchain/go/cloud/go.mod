module churnlab/cloud

go 1.21
