/**
 * Tests masters and verticles on a real cluster, which runs inside the test. Register {@link
 * io.weft.junit.WeftExtension} in a test class.
 */
@NullMarked
package io.weft.junit;

import org.jspecify.annotations.NullMarked;
