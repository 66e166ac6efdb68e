/**
 * What the pages show, as functions of the state. Their shapes are the pages' own, and may change.
 */
@NullMarked
package io.weft.web.view;

import org.jspecify.annotations.NullMarked;
