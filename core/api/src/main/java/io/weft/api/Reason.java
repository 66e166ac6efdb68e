package io.weft.api;

/** Why an ask is still waiting, as a code for programs and a sentence for people. */
public record Reason(String code, String message) {}
