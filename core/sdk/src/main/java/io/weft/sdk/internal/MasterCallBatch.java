package io.weft.sdk.internal;

import io.weft.protocol.MasterCall;
import java.util.List;

/** The body of a request from a master outside the cluster, in the form of {@link LinkCodec}. */
public record MasterCallBatch(List<MasterCallBatch.Numbered> calls) {
  public static final int MAX_BYTES = 8 << 20;

  /** One call. */
  public record Numbered(long number, MasterCall call) {}
}
