package io.weft.nm.jvm;

import io.weft.api.Sizes;

/**
 * Divides a memory limit between heap and direct memory, so that Java runs out of memory before the
 * kernel has to kill the JVM.
 */
record JvmSizes(long heapBytes, long directBytes) {
  /** The memory for classes, compiled code, the compiler's own memory and stacks. */
  private static final long FIXED_OVERHEAD_BYTES = 96 * Sizes.MIB;

  static JvmSizes within(long limitBytes) {
    long overhead = Math.min(limitBytes / 2, FIXED_OVERHEAD_BYTES + limitBytes / 10);
    long usableMebibytes = (limitBytes - overhead) / Sizes.MIB;
    return new JvmSizes(usableMebibytes * 3 / 4 * Sizes.MIB, usableMebibytes / 4 * Sizes.MIB);
  }
}
