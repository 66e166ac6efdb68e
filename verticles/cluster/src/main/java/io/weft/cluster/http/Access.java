package io.weft.cluster.http;

/** What a request has shown, or else what it asks for without a token. */
public enum Access {
  /** It has a valid token, or a daemon's signature. */
  PROVED,

  /** A monitor's question, which is always answered. */
  PROBE,

  /** It asks for something that is open to anyone, such as a page. */
  OPEN,

  /** It will be refused. */
  NONE
}
