package main

type sqlCommand struct{}
