// A 3 x 3 convolution from 32 to 64 channels of 56 x 56, as a tensor compiler would emit it.
__kernel void conv_relu(__global float* data0, __global float* data1, __global float* data2, __global float* data3) {
  int gidx0 = get_group_id(0); /* 7 */
  int gidx1 = get_group_id(1); /* 7 */
  int gidx2 = get_group_id(2); /* 8 */
  int lidx0 = get_local_id(0); /* 2 */
  int lidx1 = get_local_id(1); /* 8 */
  int lidx2 = get_local_id(2); /* 4 */
  int alu0 = ((gidx0<<3)+(lidx0<<2));
  int alu1 = ((gidx1<<3)+lidx1);
  int alu2 = ((gidx2<<3)+(lidx2<<1));
  float4 acc0 = (float4)(0.0f,0.0f,0.0f,0.0f);
  float4 acc1 = (float4)(0.0f,0.0f,0.0f,0.0f);
  for (int ridx0 = 0; ridx0 < 32; ridx0++) {
    for (int ridx1 = 0; ridx1 < 3; ridx1++) {
      int alu3 = (alu1+ridx1);
      bool alu4 = ((0<alu3)&(alu3<57));
      int alu5 = ((ridx0*3136)+(alu3*56)+alu0);
      float val0 = ((alu4&(0<alu0))?*(data1+(alu5+-57)):0.0f);
      float4 val1 = (alu4?*((__global float4*)(data1+(alu5+-56))):(float4)(0.0f,0.0f,0.0f,0.0f));
      float val2 = ((alu4&(alu0<52))?*(data1+(alu5+-52)):0.0f);
      int alu6 = ((alu2*288)+(ridx0*9)+(ridx1*3));
      float val3 = *(data2+alu6);
      float val4 = *(data2+(alu6+1));
      float val5 = *(data2+(alu6+2));
      float val6 = *(data2+(alu6+288));
      float val7 = *(data2+(alu6+289));
      float val8 = *(data2+(alu6+290));
      acc0 = (float4)((acc0.x+(val0*val3)+(val1.x*val4)+(val1.y*val5)),(acc0.y+(val1.x*val3)+(val1.y*val4)+(val1.z*val5)),(acc0.z+(val1.y*val3)+(val1.z*val4)+(val1.w*val5)),(acc0.w+(val1.z*val3)+(val1.w*val4)+(val2*val5)));
      acc1 = (float4)((acc1.x+(val0*val6)+(val1.x*val7)+(val1.y*val8)),(acc1.y+(val1.x*val6)+(val1.y*val7)+(val1.z*val8)),(acc1.z+(val1.y*val6)+(val1.z*val7)+(val1.w*val8)),(acc1.w+(val1.z*val6)+(val1.w*val7)+(val2*val8)));
    }
  }
  float2 val9 = *((__global float2*)(data3+alu2));
  int alu7 = ((alu2*3136)+(alu1*56)+alu0);
  *((__global float4*)(data0+alu7)) = fmax((acc0+val9.x),0.0f);
  *((__global float4*)(data0+(alu7+3136))) = fmax((acc1+val9.y),0.0f);
}
