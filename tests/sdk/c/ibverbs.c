/* Optimised code reaches ibv_reg_mr through a macro that calls this. */
struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                unsigned int access)
{
    if (iova != (uintptr_t)addr)
        rig_abort(__func__, "was given an iova that is not the address");
    return (struct ibv_mr *)rig_forward("ibv_reg_mr",
                                        (uint64_t[]){(uint64_t)pd, (uint64_t)addr, length, access});
}
