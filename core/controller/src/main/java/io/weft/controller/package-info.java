@NullMarked
package io.weft.controller;

import org.jspecify.annotations.NullMarked;
