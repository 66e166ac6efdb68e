package io.weft.sdk.internal;

import io.weft.protocol.master.MasterCall;
import java.util.List;

/** The calls that an external master sends in one request, encoded by {@link LinkCodec}. */
public record MasterCallBatch(List<MasterCallBatch.Numbered> calls) {
  public static final int MAX_BYTES = 8 << 20;

  /** A call with the number that its answer will have. */
  public record Numbered(long number, MasterCall call) {}
}
