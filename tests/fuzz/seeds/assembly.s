v_fma_f32 v0, -|v1|, s2, 0.5 clamp mul:2
v_fmamk_f32 v0, v1, 0x42000000, v2
v_add_f64 v[0:1], v[2:3], -1.5e3
v_pk_fma_f16 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[0,1,1] neg_lo:[1,0,0]
v_add_u32_sdwa v0, sext(v1), v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:DWORD
v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0]
v_add_f16 v0.h, v1.l, v2.h
v_cmp_lt_i32_e64 s[2:3], v0, vcc_lo
v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v2, v4
v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15] cbsz:1 abid:1 blgp:2
s_waitcnt vmcnt(0) & lgkmcnt(3)
s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 4)
s_sendmsg sendmsg(MSG_INTERRUPT)
s_add_u32 s0, s0, table@rel32@lo+4
s_cbranch_execz label
s_load_dwordx4 s[4:7], s[0:1], 0x10 glc
ds_read2_b32 v[0:1], v2 offset0:1 offset1:255
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)
global_load_b64 v[0:1], v2, s[0:1] offset:-8 th:TH_LOAD_NT scope:SCOPE_SE
buffer_store_dword v0, v1, s[0:3], 0 offen offset:4 sc0 nt
image_load v[0:3], v[0:1], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm
