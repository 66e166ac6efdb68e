package io.weft.engine.traffic;

/** Where traffic was measured. */
public enum Source {
  PROXY,
  BUS
}
